"""The pretrained network behind `lips`: what it is shown, how it runs, and how it is trained."""

"""The pretrained networks: what they are shown, their weights, and how they are trained."""

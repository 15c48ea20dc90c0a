"""Whether a voice is in step with a face's lips: whose it is, and how late the sound is."""

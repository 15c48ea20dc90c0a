"""Visual voice activity detection: arrays in, arrays out. Works without the dashboard."""

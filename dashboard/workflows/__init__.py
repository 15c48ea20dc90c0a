"""What the product does. The pages and the command line both call these."""

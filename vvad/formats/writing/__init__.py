"""What formats share when they write: splits, clips and their manifests."""

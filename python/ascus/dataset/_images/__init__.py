"""The named corpora of images. Each module loads when one of its datasets is first used."""

"""What the examples share: their command line, data, charts and pretrained networks."""

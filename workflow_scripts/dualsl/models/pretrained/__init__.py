"""Models that start from the weights of Hugging Face's hub, or of torchvision."""

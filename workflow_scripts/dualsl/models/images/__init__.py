"""The ResNet and PixelCNN++."""

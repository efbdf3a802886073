"""The classifiers of images, and PixelCNN++."""

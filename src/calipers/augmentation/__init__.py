"""Offline augmentation of the training planes, with imgaug."""

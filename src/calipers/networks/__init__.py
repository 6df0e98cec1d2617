"""The U-Net that both papers share, and its parts."""

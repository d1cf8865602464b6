"""Data sets: tables of images by attributes, from uploads and rating studies."""

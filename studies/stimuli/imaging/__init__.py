"""From uploaded bytes to the sRGB pixels that participants see. No Django here."""

"""Images, from upload to the sets that studies show."""

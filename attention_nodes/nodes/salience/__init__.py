"""The salience node, which alone has the frames."""

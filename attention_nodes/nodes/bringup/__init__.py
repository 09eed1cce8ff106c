"""Starting the nodes' processes."""

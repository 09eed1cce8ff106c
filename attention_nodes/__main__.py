import sys

from attention_nodes.cli.main import main

sys.exit(main())

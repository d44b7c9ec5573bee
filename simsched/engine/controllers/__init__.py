"""Each controller adds one family of rules, through the few operations of the core. None knows of them all."""

"""One module per subcommand of ``conceptnb``; see ``conceptnb.tools.cli``."""

from conceptnb.tools.cli import main

raise SystemExit(main())

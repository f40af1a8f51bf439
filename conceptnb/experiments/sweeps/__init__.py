"""Running many trials: planning them, sharing them among workers, and verifying stored ones."""

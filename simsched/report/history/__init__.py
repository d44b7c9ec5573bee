"""How a fit and a backtest are shown."""

"""What work cost: prices, usage, reports and budgets."""

"""From a trace: tables, explanations, expectations and comparison."""

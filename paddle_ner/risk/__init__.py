"""Food-safety risk analysis: findings, alerts, a knowledge graph and a report, from tagged reviews."""

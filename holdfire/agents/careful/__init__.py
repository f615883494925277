"""Rules that diagnose from what the cluster shows. It knows no scenario."""

"""Dual supervised learning (Xia et al., ICML 2017)."""

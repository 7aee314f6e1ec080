"""Marian, M2M-100 and T5 on CTranslate2."""

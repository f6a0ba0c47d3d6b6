"""Many stations behind one sign-in. The hub only gathers; each station goes on alone."""

"""One module per exchange format. Only here do frames become other units."""

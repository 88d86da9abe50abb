"""Write a model as a query, so that it scores rows inside the database that holds them."""

"""The API's routes, grouped by topic. `app.py` lists their routers."""

import gc

from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver

application = get_wsgi_application()

# Import the views once, before gunicorn forks, and leave no connection for its workers to share.
get_resolver().check()
connections.close_all()
# Otherwise each full collection walks all of that, and each worker ends up with a copy of its own.
gc.freeze()

# shellcheck shell=bash disable=SC2034
# A Django view connects a signal receiver for each request, in each of three workers.

LIMIT=448M CAUSE='receivers'

install() {
  from_debian python3-django gunicorn
  cat > shop.py << 'END'
from django.conf import settings
settings.configure(SECRET_KEY="test", ALLOWED_HOSTS=["*"], ROOT_URLCONF="shop", STATIC_URL="/s/",
    INSTALLED_APPS=["django.contrib." + a for a in "admin auth contenttypes sessions messages staticfiles".split()],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
from django.core.wsgi import get_wsgi_application
application = get_wsgi_application()
from django.contrib.auth.models import User
from django.db.models.signals import post_save
from django.http import JsonResponse
from django.urls import path
def team(request):
    members = [User(id=i, username=f"user-{request.GET['n']}-{i}", email=f"u{i}@example.test") for i in range(30)]
    def refresh(sender, instance, **kw): members.append(instance)
    post_save.connect(refresh, sender=User, weak=False)  # the bug: once for each request
    return JsonResponse({"members": len(members)})
urlpatterns = [path("team", team)]
END
}
serve() { exec /usr/bin/gunicorn --bind "127.0.0.1:$PORT" --workers 3 shop:application; }
load() { request 240 '/team?n='; }

"""A stock Django admin on loopback: `python django_admin.py DATABASE PORT`, with the user ana."""

import sys

import django
from django.conf import settings
from django.core.management import call_command

PASSWORD = "Tr3s-tigres"
urlpatterns = []

if __name__ == "__main__":
    database, port = sys.argv[1:]
    apps = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    processors = ("template.context_processors.request", "contrib.auth.context_processors.auth")
    settings.configure(
        DEBUG=True,
        SECRET_KEY="only for tests",
        ROOT_URLCONF="__main__",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # the usual one is slow by design
        STATIC_URL="/static/",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        INSTALLED_APPS=[f"django.contrib.{app}" for app in apps],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {
                    "context_processors": [
                        *(f"django.{name}" for name in processors),
                        "django.contrib.messages.context_processors.messages",
                    ]
                },
            }
        ],
    )
    django.setup()
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("ana", password=PASSWORD)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)

/** How Python's import names relate to the packages that pip installs. */

import { words } from "../../text";

export const STANDARD_LIBRARY = new Set(
  words(`
__future__ _thread _typeshed abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64
bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall
compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal
difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib
functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp
importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes
mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os
ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd
py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select
selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants
sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib
tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle
turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib
xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`),
);

/** Distributions whose import name cannot be told from their own. */
const IMPORT_NAMES: Record<string, string> = {
  pyjwt: "jwt",
  "google-api-python-client": "googleapiclient",
  pyyaml: "yaml",
  pillow: "pil",
  beautifulsoup4: "bs4",
  "scikit-learn": "sklearn",
  "opencv-python": "cv2",
  "opencv-python-headless": "cv2",
  pymongo: "bson",
  attrs: "attr",
  pycryptodome: "crypto",
  mysqlclient: "mysqldb",
  "mysql-connector-python": "mysql",
  "argon2-cffi": "argon2",
  setuptools: "pkg_resources",
  pyopenssl: "openssl",
  dnspython: "dns",
  pymupdf: "fitz",
  "bootstrap-flask": "flask_bootstrap",
  "strawberry-graphql": "strawberry",
  "graphql-core": "graphql",
  "tortoise-orm": "tortoise",
  brotlipy: "brotli",
  "python-json-logger": "pythonjsonlogger",
};

const DRIVERS =
  "psycopg psycopg2 psycopg2-binary psycopg-binary pg8000 asyncpg pymysql mysqlclient mysql-connector-python aiomysql aiosqlite greenlet";

/** What a package loads by itself when it is installed, so that no import in the app shows it. */
const EXTRAS: Record<string, string> = {
  fastapi: "python-multipart email-validator jinja2 itsdangerous orjson ujson",
  flask: "asgiref blinker",
  sqlalchemy: `${DRIVERS} cryptography`,
  flask_sqlalchemy: `${DRIVERS} cryptography`,
  sqlmodel: DRIVERS,
  alchemical: DRIVERS,
  databases: DRIVERS,
  peewee: DRIVERS,
  tortoise: DRIVERS,
  psycopg: "psycopg-binary psycopg-pool",
  pydantic: "email-validator python-dotenv",
  wtforms: "email-validator",
  flask_wtf: "email-validator",
  flask_marshmallow: "marshmallow-sqlalchemy flask-sqlalchemy",
  jwt: "cryptography",
  jose: "cryptography",
  flask_jwt_extended: "cryptography",
  passlib: "bcrypt argon2-cffi",
  pwdlib: "bcrypt argon2-cffi",
  pandas: "openpyxl xlrd xlsxwriter pyarrow lxml",
  bs4: "lxml html5lib",
  celery: "redis",
  flask_caching: "redis",
  flask_limiter: "redis",
  flask_session: "redis boto3-stubs mypy-boto3-dynamodb",
  slowapi: "redis",
  pymongo: "dnspython",
  qrcode: "pillow",
  markdown: "pygments",
  zoneinfo: "tzdata",
};

/** Imports that another requirement is known to bring along. */
export const BROUGHT_ALONG = new Set(
  words(`botocore werkzeug jinja2 itsdangerous click markupsafe blinker starlette pydantic pydantic_core anyio typing_extensions
  sqlalchemy wtforms marshmallow dateutil urllib3 jwt bson babel alembic pytz six certifi idna limits kombu webargs dotenv`),
);

export const normalise = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

export function importNamesOf(distribution: string): string[] {
  const name = normalise(distribution);
  const stems = [
    name,
    name.replace(/^(python-|py|unicode-|awesome-)|-(python|py|binary|fork|\d+)$|\d$/g, ""),
    name.replace(/^(google|azure|opentelemetry)-.*/, "$1"),
  ];
  return [...stems.map((stem) => stem.replaceAll("-", "_")), IMPORT_NAMES[name] ?? []].flat();
}

export const loadedBy = (importName: string): string[] => (Object.hasOwn(EXTRAS, importName) ? words(EXTRAS[importName]!) : []);

export function distributionOf(importName: string): string {
  const prefixed = /^(dotenv|jose|dateutil|slugify|multipart|decouple)$/.test(importName) ? `python-${importName}` : undefined;
  return prefixed ?? Object.entries(IMPORT_NAMES).find(([, name]) => name === importName)?.[0] ?? normalise(importName);
}

/** These load nothing by themselves. */
const SELF_CONTAINED = new Set(
  words(
    "boto3 apscheduler flask_apscheduler flask_cors flask_login flask_restful pydantic_settings requests httpx uvicorn bcrypt yaml cachetools ulid",
  ),
);

export const isWellKnown = (importName: string): boolean =>
  SELF_CONTAINED.has(importName) || BROUGHT_ALONG.has(importName) || Object.hasOwn(EXTRAS, importName);

/** Servers and development tools, which no app loads unless it imports them. */
export const TOOLS =
  /^(gunicorn|uvicorn|hypercorn|waitress|uwsgi|uvloop|httptools|watchfiles|pytest.*|coverage|black|ruff|flake8.*|pylint.*|isort|mypy(?!-boto3).*|moto|pre-commit|tox|ipython|sphinx.*|pip|wheel|types-(?!.*boto).*)$/;

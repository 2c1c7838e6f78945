FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/bayesd
WORKDIR /source
COPY requirements/run.txt requirements/
# The wheels keep their licence notices, which do not cover every library that they bundle. See docs/running.md.
RUN /opt/bayesd/bin/pip install --no-cache-dir -r requirements/run.txt
COPY pyproject.toml README.md LICENSE ./
COPY migrations migrations
COPY service service
RUN /opt/bayesd/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
# The bundled Graphviz links against these, and a slim image lacks them.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/bayesd /opt/bayesd
RUN useradd --uid 10001 --home-dir /data --create-home bayesd
# A number, so that Kubernetes can tell that it is not root.
USER 10001
# The default database is a SQLite file here.
WORKDIR /data
VOLUME /data
ENV PATH=/opt/bayesd/bin:$PATH BAYESD_HOST=0.0.0.0
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('BAYESD_PORT') or 8000)); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["bayesd"]
CMD ["serve"]

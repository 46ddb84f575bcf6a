# From the project's folder: docker build -f docker/Dockerfile -t sentsift .
FROM python:3.12-slim AS build
COPY . /src
RUN python3 -m venv --without-pip /opt/sentsift \
 && python3 -m pip --python /opt/sentsift/bin/python install --no-cache-dir "/src[cluster]"

FROM python:3.12-slim
COPY --from=build /opt/sentsift /opt/sentsift
RUN useradd --uid 10001 --home-dir /data --no-create-home sentsift \
 && install -d -o sentsift -g sentsift /data /data/bank /data/exports /data/cache
USER 10001
WORKDIR /data
ENV PATH=/opt/sentsift/bin:$PATH SENTSIFT_CACHE=/data/cache HF_HOME=/data/cache/hub MPLCONFIGDIR=/tmp/matplotlib
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=5m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sentsift"]
# This needs SENTSIFT_API_KEY, as it listens beyond the container.
CMD ["serve", "/data/bank", "--host", "0.0.0.0", "--port", "8000", "--exports", "/data/exports"]

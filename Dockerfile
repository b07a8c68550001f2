FROM python:3.12-slim-bookworm AS build
RUN python -m venv /opt/doorstep
COPY . /source
RUN /opt/doorstep/bin/pip install --no-cache-dir "/source[billing,cluster,records]"

FROM python:3.12-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home doorstep \
    && install --directory --owner doorstep --mode 700 /data
COPY --from=build /opt/doorstep /opt/doorstep
ENV PATH=/opt/doorstep/bin:$PATH DOORSTEP_HOME=/data
USER 10001
VOLUME /data
EXPOSE 8000
# tini passes signals on, and reaps what OCR leaves behind.
ENTRYPOINT ["tini", "--", "doorstep"]
CMD ["serve", "--host", "0.0.0.0"]

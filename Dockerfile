# Serves the app on port 7860 as a non-root user. See docs/deploying.md.
FROM python:3.14-slim

RUN useradd --create-home --uid 1000 seqdemo && install -d -o seqdemo -g seqdemo /data
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY app.py LICENSE pyproject.toml README.md ./
COPY assets assets
COPY seqdemo seqdemo
RUN pip install --no-cache-dir --no-deps .

USER 1000
# The settings file, the user's models and the downloaded encoders persist in the volume.
ENV SEQDEMO_HOME=/data/seqdemo HF_HOME=/data/huggingface
VOLUME /data
WORKDIR /data
EXPOSE 7860
CMD ["seqdemo", "serve", "--host", "0.0.0.0", "--port", "7860"]

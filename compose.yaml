# One container on SQLite, reached from this machine only. See docs/cluster.md.
services:
  doorstep:
    build: .
    env_file: [{path: .env, required: false}] # any DOORSTEP_ setting, such as the mail server
    environment: {DOORSTEP_HOME: /data} # whatever .env says, as nothing else outlasts the container
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["home:/data"]
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

volumes:
  home:

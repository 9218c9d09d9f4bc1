# Put the bailiff program beside this file, and add the tools that your jobs need.
FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
COPY bailiff /usr/local/bin/bailiff
COPY policy.txtpb /etc/bailiff/ci.txtpb
USER 1000:1000
ENV HOME=/state
# Its one argument is the job's shell text, and its exit status is the job's.
ENTRYPOINT ["bailiff", "run", "--policy", "/etc/bailiff/ci.txtpb", "--workspace", "/work/checkout", "-c"]

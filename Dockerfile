# docker build -t mwe-tagger .                        all but the neural models
# docker build -t mwe-tagger:gpu --target gpu .       with torch for CUDA

FROM python:3.11-slim AS base
# numba's cache is keyed on the processor. Naming one lets the cache that is built here serve on any host.
ENV PATH=/opt/mwe/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/mwe/kernels \
    NUMBA_CPU_NAME=generic \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1

FROM base AS build
COPY pyproject.toml README.md LICENSE /source/
COPY client /source/client
COPY models /source/models
COPY server /source/server
RUN python -m venv /opt/mwe && pip install --quiet /source
RUN mwe-server --check

FROM build AS build-gpu
# This release of torch brings CUDA 13.0, which sets the driver and the cards that docs/deployment.md names.
RUN pip install --quiet torch==2.13.0 '/source[neural]'
RUN mwe-server --check --preload en,pl-morph,bg-mumuls

FROM base AS runtime
RUN mkdir /models
ENV MWE_HOST=0.0.0.0 \
    MWE_PORT=3000 \
    MWE_MODELS=/models \
    HF_HUB_OFFLINE=1
USER 65534:65534
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['MWE_PORT']); c.request('GET', '/health/ready'); exit(c.getresponse().status != 200)"]
CMD ["mwe-server"]

FROM runtime AS gpu
# The image has no C compiler, which torch would need to build Triton kernels on first use.
ENV MWE_DEVICE=cuda \
    TORCH_DISABLE_NATIVE_JIT=1
COPY --from=build-gpu /opt/mwe /opt/mwe

FROM runtime AS cpu
COPY --from=build /opt/mwe /opt/mwe

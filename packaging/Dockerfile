# From the root of the checkout:
#   docker build -f packaging/Dockerfile -t memscout .                  the image
#   docker build -f packaging/Dockerfile --target deb --output . .      the Debian package

# Any Debian 12. It only builds: the image keeps nothing of it but the libraries that memscout loads, and the zones.
ARG BUILD_IMAGE=debian:12-slim

FROM ${BUILD_IMAGE} AS build
COPY scripts/packages/build.txt /packages/
RUN apt-get -qq update && \
    cat /packages/*.txt | DEBIAN_FRONTEND=noninteractive xargs apt-get -qq install -y --no-install-recommends dpkg-dev > /dev/null && \
    apt-get clean
COPY . /source
RUN cmake -S /source -B /build -G Ninja -DBUILD_TESTING=OFF -DMEMSCOUT_UNITY=ON && \
    cmake --build /build --parallel "$(nproc)" && \
    cmake --install /build --strip --prefix /image/usr && \
    /source/packaging/copy-libraries /image/usr/bin/memscout /image && \
    mkdir -p /image/usr/share/zoneinfo && \
    tar -C /usr/share/zoneinfo --exclude=./right --exclude=./posix -c . | tar -C /image/usr/share/zoneinfo -x && \
    /source/packaging/build-deb /build /deb

FROM scratch AS deb
COPY --from=build /deb /

FROM scratch
COPY --from=build /image /
LABEL org.opencontainers.image.title="memscout" \
      org.opencontainers.image.description="Flags leaking pods and NUMA imbalance"
ENV PATH=/usr/bin
EXPOSE 9477
ENTRYPOINT ["memscout"]
CMD ["run"]

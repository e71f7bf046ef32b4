# From the root of the checkout:
#   docker build -f packaging/Dockerfile -t memscout .                  the image
#   docker build -f packaging/Dockerfile --target deb --output . .      the Debian package
# With --platform linux/arm64 or linux/amd64, either is cross-compiled: nothing is emulated.

# Any Debian 12. It only builds: the image keeps nothing of it but the libraries that memscout loads, and the zones.
ARG BUILD_IMAGE=debian:12-slim

# buildah 1.28 and Docker without BuildKit leave BUILDPLATFORM unset. With those on arm64, write linux/arm64 here.
FROM --platform=${BUILDPLATFORM:-linux/amd64} ${BUILD_IMAGE} AS build
ARG TARGETARCH
COPY scripts/packages/build.txt packaging/install-build-tools /packages/
RUN /packages/install-build-tools /packages/build.txt "${TARGETARCH:-$(dpkg --print-architecture)}"
COPY . /source
RUN eval "$(dpkg-architecture ${TARGETARCH:+--host-arch "$TARGETARCH"} --print-set)" && \
    cmake -S /source -B /build -G Ninja -DBUILD_TESTING=OFF -DMEMSCOUT_UNITY=ON \
      --toolchain /source/cmake/Cross.cmake -DCMAKE_SYSTEM_PROCESSOR="$DEB_HOST_GNU_CPU" && \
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

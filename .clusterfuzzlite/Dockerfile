# The default image's Boost and {fmt} are too old. project.yaml names the same Ubuntu release.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
COPY . $SRC/pipespec
WORKDIR $SRC/pipespec
RUN ci/setup build
COPY .clusterfuzzlite/build.sh $SRC/

"""Media that is made to cost much, or to lead elsewhere, at each route that decodes some."""

import io
import socket
import struct
import sys

import av
import numpy as np
import pytest

from sst.audio.decode import load
from sst.errors import InputError
from sst.server.ingest.media import decode_in_subprocess
from tests.audio.test_decode import encode

ROUTES = ("session", "voice", "openai")


@pytest.fixture(params=ROUTES)
def refusal_of(request, serve, tmp_path):
    api = serve(**{"speakers.registry": str(tmp_path / "voices")})
    room = api.create()

    def refusal(media):
        if request.param == "session":
            reply = room.send(media, "application/octet-stream")
        elif request.param == "voice":
            reply = api.post("/v1/voices?name=Ada", content=media)
        else:
            reply = api.post("/v1/audio/transcriptions", files={"file": ("list.m3u8", media)})
        assert reply.status_code == 400
        return reply.text

    return refusal


def wav(rate, channels):
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, channels, rate, 0, 2 * channels, 16)
    size = 4000 * channels
    return b"RIFF\xff\xff\xff\xffWAVE" + form + b"data" + struct.pack("<I", size) + bytes(size)


def test_no_file_or_address_is_opened_and_no_absurd_shape_is_heard(
    refusal_of, tmp_path, monkeypatch
):
    private = encode(tmp_path / "private.aac", "aac")
    monkeypatch.chdir(tmp_path)
    segment = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as mock:
        url = f"http://127.0.0.1:{mock.getsockname()[1]}/private.aac"
        for place in (private.name, private, private.as_uri(), f"concat:{private}", url):
            for listing in (
                segment,
                "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{}\n",
                "ffconcat version 1.0\nfile '{}'\n",
            ):
                assert "not audio" in refusal_of(listing.format(place).encode())
        mock.setblocking(False)
        with pytest.raises(BlockingIOError):
            mock.accept()
    assert "1 Hz" in refusal_of(wav(1, 1))
    assert "2000000000 Hz" in refusal_of(wav(2_000_000_000, 1))
    assert "500 channels" in refusal_of(wav(16_000, 500))


def silent_flac_in_one_packet(frames):
    """Each of its frames is some 40 bytes, and 2 MB once it is decoded."""
    file = io.BytesIO()
    with av.open(file, "w", "nut") as container:
        track = container.add_stream("flac", 48_000, {"frame_size": "65535"}, layout="7.1")
        track.format = "s32"
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8 * 65_535), np.int32), "s32", "7.1")
        frame.sample_rate, frame.pts = 48_000, 0
        first, *_ = [*track.encode(frame), *track.encode(None)]
        packet = av.Packet(bytes(first) * frames)
        packet.stream, packet.pts, packet.dts = track, 0, 0
        container.mux(packet)
    return io.BytesIO(file.getvalue())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the decoder's memory")
def test_a_packet_that_swells_hugely_is_refused_and_the_next_upload_works(tmp_path):
    with pytest.raises(InputError, match="too much memory"):
        list(decode_in_subprocess(silent_flac_in_one_packet(400), "The body"))
    samples = decode_in_subprocess(silent_flac_in_one_packet(3), "The body")
    assert sum(map(len, samples)) == 65_535
    body = encode(tmp_path / "a.wv", "wavpack", 44_100).read_bytes()  # its decoder needs room
    for _ in range(2):  # once for each spare process
        assert sum(map(len, decode_in_subprocess(io.BytesIO(body), "The body"))) == 64_000


@pytest.mark.parametrize(
    ("name", "codec"), [("a.caf", "alac"), ("a.wv", "wavpack"), ("a.mp3", "mp3")]
)
def test_a_body_that_is_all_there_is_decoded_as_a_file_is(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, 44_100)
    samples = np.concatenate(list(decode_in_subprocess(io.BytesIO(path.read_bytes()), "The body")))
    assert np.array_equal(samples, load(path))

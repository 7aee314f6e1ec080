"""Rooms, microphones and noise for clean speech, and sounds that are not speech at all."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sst.audio import SAMPLE_RATE, Samples
from sst.runtime.ops import Array


def at_speed(samples: Samples, speed: float) -> Samples:
    times = np.arange(0, len(samples) - 1, speed)
    return np.asarray(np.interp(times, np.arange(len(samples)), samples), np.float32)


def degrade(speech: Samples, babble: Callable[[], Samples], rng: Generator) -> Samples:
    """`babble` makes the sound of a crowd, as long as the speech."""
    sound: Array = speech
    if rng.random() < 0.22:
        sound = _filtered(sound, _room(rng))
    if rng.random() < 0.25:
        sound = _filtered(sound, _microphone(rng))
    if rng.random() < 0.3:
        sound = _mixed(sound, _noise(len(sound), rng), rng.uniform(10, 35))
    if rng.random() < 0.06:
        sound = _mixed(sound, non_speech(len(sound), rng), rng.uniform(8, 25))
    if rng.random() < 0.08:
        sound = _mixed(sound, babble(), rng.uniform(8, 25))
    return _at_random_level(sound, rng)


def non_speech(length: int, rng: Generator) -> Samples:
    """Bursts of noise and of gliding, voice-like tones."""
    sound = _noise(length, rng)
    if rng.random() < 0.6:
        pitch = rng.uniform(80, 900) * 2 ** (0.4 * _wander(length, rng.uniform(1, 6), rng))
        phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
        tone = sum(rng.random() ** 2 * np.sin(harmonic * phase) for harmonic in range(1, 8))
        sound = sound * rng.uniform(0, 0.5) + tone
    envelope = np.exp(rng.uniform(0, 3) * _wander(length, rng.uniform(0.5, 12), rng))
    return _at_random_level(sound * envelope, rng)


def _at_random_level(sound: Array, rng: Generator) -> Samples:
    peak = 10 ** (rng.triangular(-32, -5, 0) / 20)
    return np.asarray(sound * (peak / max(np.abs(sound).max(), 1e-6)), np.float32)


def _wander(length: int, turns_per_s: float, rng: Generator) -> Array:
    places = np.arange(length) * (turns_per_s / SAMPLE_RATE)
    turns = rng.standard_normal(int(places[-1]) + 2)
    return np.asarray(np.interp(places, np.arange(len(turns)), turns))


def _noise(length: int, rng: Generator) -> Array:
    """From white to brown, of unit power."""
    size = 2**15
    slope = np.maximum(np.arange(size // 2 + 1), 100) ** -rng.uniform(0, 1)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * slope)
    return np.resize(noise / noise.std(), length)


def _room(rng: Generator) -> Array:
    """An impulse response: of a room, or of a hall whose echoes are louder than the voice."""
    is_hall = rng.random() < 0.3
    length = round((rng.uniform(0.6, 1.6) if is_hall else rng.uniform(0.1, 0.6)) * SAMPLE_RATE)
    echoes = rng.standard_normal(length) * np.logspace(0, -3, length)
    echoes *= 10 ** (
        rng.uniform(-6, 6) / 20 if is_hall else rng.uniform(-14, 0) / 20
    ) / np.linalg.norm(echoes)
    echoes[0] = 1
    return echoes


def _microphone(rng: Generator) -> Array:
    """An uneven response, sometimes of a telephone's width."""
    hertz = np.fft.rfftfreq(128, 1 / SAMPLE_RATE)
    gains = 10 ** (np.interp(hertz, [0, 300, 800, 2000, 4000, 8000], rng.normal(0, 5, 6)) / 20)
    if rng.random() < 0.3:
        gains *= hertz < rng.uniform(3400, 7000)
    return np.asarray(np.roll(np.fft.irfft(gains), 64) * np.hanning(128))


def _filtered(sound: Array, response: Array) -> Array:
    size = 1 << (len(sound) + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)]


def _mixed(sound: Array, noise: Array, snr_db: float) -> Array:
    return np.asarray(sound + noise * (sound.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20)))

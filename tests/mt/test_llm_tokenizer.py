"""Our reader of tokenizers and chat templates gives what transformers gives."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import sst
from sst.models.llm_tokenizer import LlmTokenizer
from tests.asr import tiny_qwen
from tests.mt import tiny_llm

CHAT = [
    {"role": "user", "content": "Grüße <b>"},
    {"role": "assistant", "content": " Hi "},
    {"role": "user", "content": "We have"},
]
TEMPLATE = """{% set seen = namespace(turns=0) %}
{% for m in messages %}
    {% set seen.turns = seen.turns + 1 %}
    {% if m.role == 'assistant' %}
        {% generation %}{{ m.content.strip() }}{% endgeneration %}{{ eos_token }}
        {% continue %}
    {% endif %}
{{ dict(said=m.content) | tojson }}
{% endfor %}
{% if add_generation_prompt and enable_thinking is false and tools is none %}
{{ seen.turns }} {{ strftime_now('%Y') }}
{% endif %}"""


@pytest.mark.parametrize("layout", ["original", "native"])
def test_either_layout_of_qwen_gives_the_tokens_of_transformers(tmp_path, layout):
    folder = tiny_qwen.build(tmp_path, ["It's 2024, isn't it?", "你好，北京。"], layout)
    ours, theirs = LlmTokenizer(str(folder)), AutoTokenizer.from_pretrained(folder)
    parts = ["It's", " 2024", "isn'T", "你好", "e\u0301", "\r\n", "  ", "<asr_text>", "<|im_end|>"]

    @settings(derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(parts) | st.text(max_size=3)).map("".join))
    def check(text):
        assert ours.encode_prompt(text) == theirs.encode(text, add_special_tokens=False)

    check()


@pytest.mark.parametrize("place", ["file", "config", "list"])
def test_a_chat_is_that_of_transformers(tmp_path, place):
    tiny_llm.build(tmp_path, template=TEMPLATE if place == "file" else None)
    if place != "file":
        path = tmp_path / "tokenizer_config.json"
        template = TEMPLATE if place == "config" else [{"name": "default", "template": TEMPLATE}]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"chat_template": template}))
    expected = AutoTokenizer.from_pretrained(tmp_path).apply_chat_template(
        CHAT, tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
    ours = LlmTokenizer(str(tmp_path))
    assert ours.tokenizer.decode(ours.chat(CHAT), skip_special_tokens=False) == expected


@pytest.mark.parametrize(
    ("template", "cause"),
    [("{{ raise_exception('no user turn') }}", "no user turn"), ("{{ ''.__class__() }}", "unsafe")],
)
def test_a_template_that_fails_is_named(tmp_path, template, cause):
    tiny_llm.build(tmp_path, template=template)
    with pytest.raises(sst.ModelError, match=f"chat template .* fails: .*{cause}"):
        LlmTokenizer(str(tmp_path)).chat(CHAT)


def test_a_damaged_tokenizer_is_named(tmp_path):
    tiny_llm.build(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(sst.ModelError, match="cannot read the model"):
        LlmTokenizer(str(tmp_path))

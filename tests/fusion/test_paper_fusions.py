import pytest
import torch

from explicitscan.fusion import PAPER_FUSIONS, Tokens

DIMS = {"video": 12, "audio": 8, "text": 6}


@pytest.fixture
def features():
    torch.manual_seed(0)
    return {name: Tokens(torch.randn(2, 4, dim), torch.ones(2, 4, dtype=torch.bool)) for name, dim in DIMS.items()}


@pytest.mark.parametrize("name", PAPER_FUSIONS)
def test_padding_changes_nothing(name, features):
    fusion = PAPER_FUSIONS[name](DIMS, 2).eval()
    padded = {
        key: Tokens(torch.cat([x.tokens, 99 * x.tokens], 1), torch.cat([x.mask, ~x.mask], 1))
        for key, x in features.items()
    }
    torch.testing.assert_close(fusion(padded), fusion(features))


@pytest.mark.parametrize("hidden", [["audio"], ["audio", "text"], list(DIMS)])
@pytest.mark.parametrize("name", PAPER_FUSIONS)
def test_a_masked_modality_changes_nothing(name, hidden, features):
    fusion = PAPER_FUSIONS[name](DIMS, 2).eval()

    def with_hidden(scale):
        return fusion(features | {key: Tokens(features[key].tokens * scale, ~features[key].mask) for key in hidden})

    torch.testing.assert_close(with_hidden(1), with_hidden(float("nan")))
    assert not torch.allclose(with_hidden(1), fusion(features))


@pytest.mark.parametrize("part", [0, 1], ids=["queries", "keys"])
@pytest.mark.parametrize(("name", "count"), [("unified", 1), ("combinatorial", 3)])
def test_queries_and_keys_matter_in_every_attention(name, count, part, features):
    fusion = PAPER_FUSIONS[name](DIMS, 2).eval()
    attentions = [module for module in fusion.modules() if isinstance(module, torch.nn.MultiheadAttention)]
    assert len(attentions) == count
    for attention in attentions:
        before = fusion(features)
        attention.in_proj_weight.data.chunk(3)[part].normal_()
        assert (fusion(features) - before).abs().max() > 1e-4

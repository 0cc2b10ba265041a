"""Our hand-written gradients and optimisers against torch's own."""

from copy import deepcopy

import pytest
import torch

from gzsl_methods.neural.excess import weighted_excess
from gzsl_methods.neural.game import Minibatch
from gzsl_methods.neural.optimisers import Adam, Sgd
from gzsl_methods.neural.products import linear
from tests.plain_gan import PlainGan, fast_gan


def assert_same_values_and_gradients(ours, plain, inputs):
    learnt = [tensor for tensor in inputs if tensor.requires_grad]
    results = [function(*inputs) for function in (ours, plain)]
    pull = torch.randn_like(results[1])
    found, expected = ((r, *torch.autograd.grad(r, learnt, pull)) for r in results)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("rows", [(3,), (150,), (2, 70)])
@pytest.mark.parametrize("with_bias", [False, True])
def test_linear_equals_torchs(rows, with_bias):
    torch.manual_seed(0)
    shapes = [(*rows, 300), (200, 300), (200,)][: 2 + with_bias]
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    assert_same_values_and_gradients(linear, torch.nn.functional.linear, inputs)


def test_the_weighted_excess_equals_its_plain_form():
    torch.manual_seed(0)
    inputs = [torch.randn(32, 500), *(torch.randn(s, requires_grad=True) for s in ((41, 500), 500))]
    assert_same_values_and_gradients(
        weighted_excess, lambda rows, v, w: (rows[:, None] - v).relu() @ w, inputs
    )


@pytest.mark.parametrize(("width", "hidden"), [(40, 96), (41, 33), (600, 512)])
def test_gan_gradients_equal_autograds(width, hidden):
    torch.manual_seed(0)
    fast = fast_gan(width, semantic=7, hidden=hidden, classes=5, batch=16)
    plain, critic = PlainGan(fast), fast.game.critic
    (real, fake), (vectors, noise) = torch.rand(2, 16, width), torch.randn(2, 16, 7)
    mix, labels = torch.rand(16), torch.randint(5, (16,))

    critic.set_gradients(real, fake, vectors, mix)
    plain.critic_loss(real, fake, vectors, mix).backward()
    first, _, second = plain.critic
    ours = torch.cat([critic.on_rows.grad, critic.on_vectors.grad], dim=1)
    torch.testing.assert_close(ours, first.weight.grad)
    torch.testing.assert_close(critic.bias.grad[:, 0], first.bias.grad)
    torch.testing.assert_close(critic.output.grad.T, second.weight.grad)

    made = fast.game.generator(vectors, noise)
    fast.method.loss_of_fakes(fast.game, Minibatch(real, labels, vectors), made).backward()
    plain.generator_loss(vectors, labels, noise).backward()
    pairs = zip(fast.game.generator.parameters(), plain.generator.parameters(), strict=True)
    for left, right in pairs:
        torch.testing.assert_close(left.grad, right.grad, atol=1e-7, rtol=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            lambda learnt: Adam(learnt, 0.1, 0.01, (0.5, 0.9)),
            lambda learnt: torch.optim.Adam(learnt, 0.1, (0.5, 0.9), weight_decay=0.01),
        ),
        (
            lambda learnt: Sgd(learnt, 0.1, 0.01),
            lambda learnt: torch.optim.SGD(learnt, 0.1, 0.9, weight_decay=0.01),
        ),
    ],
)
def test_an_optimiser_steps_as_torchs_does_and_resumes_from_its_state(ours, theirs):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(5, 9), torch.nn.Linear(9, 3))
    plain, rows = deepcopy(network), torch.randn(20, 5)
    optimiser, expected = ours(network.parameters()), theirs(plain.parameters())
    for step in range(12):
        state, optimiser = optimiser.state_dict(), ours(network.parameters())
        optimiser.load_state_dict(state)
        optimiser.rate = expected.param_groups[0]["lr"] = 0.1 / (1 + step)
        # In every other step, the second layer has no gradient.
        used = slice(1 + step % 2)
        optimiser.descend(network[used](rows).square().mean())
        expected.zero_grad()
        plain[used](rows).square().mean().backward()
        expected.step()
    torch.testing.assert_close(network.state_dict(), plain.state_dict())

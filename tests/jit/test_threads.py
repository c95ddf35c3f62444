import threading

import pytest

from basket.jit.threads import parallel_map, per_thread, side_by_side


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("length", [0, 1, 500])
def test_results_keep_the_order_of_the_chunks(monkeypatch, threads, length):
    monkeypatch.setenv("BASKET_THREADS", threads)
    assert parallel_map(lambda n: n * n, iter(range(length))) == [n * n for n in range(length)]


def test_each_thread_has_one_room_of_its_own(monkeypatch):
    monkeypatch.setenv("BASKET_THREADS", "3")
    together, room = threading.Barrier(3), per_thread(object)

    def work(_):
        together.wait(timeout=30)
        return threading.get_ident(), room()

    used = set(parallel_map(work, range(12)))
    assert len(used) == len({thread for thread, _ in used}) == len({room for _, room in used}) == 3


def test_an_error_reaches_the_caller_and_stops_the_rest(monkeypatch):
    monkeypatch.setenv("BASKET_THREADS", "2")
    started = []

    def work(chunk):
        started.append(chunk)
        if chunk == 0:
            raise ValueError("the first chunk")
        threading.Event().wait(0.01)

    with pytest.raises(ValueError, match="the first chunk"):
        parallel_map(work, range(2000))
    assert len(started) < 2000


def test_ctrl_c_in_one_job_stops_the_chunks_of_the_job_beside_it(monkeypatch):
    monkeypatch.setenv("BASKET_THREADS", "2")
    started, under_way = [], threading.Event()

    def work(chunk):
        started.append(chunk)
        under_way.set()
        threading.Event().wait(0.01)

    def interrupted():
        under_way.wait(30)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        side_by_side(interrupted, lambda: parallel_map(work, range(2000)))
    assert len(started) < 2000
    assert side_by_side(lambda: 1, lambda: parallel_map(abs, [-2, -3])) == [1, [2, 3]]


def test_ctrl_c_reaches_a_long_chunk_of_the_job_beside_it(monkeypatch):
    monkeypatch.setenv("BASKET_THREADS", "2")
    under_way, stopped = threading.Event(), threading.Event()

    def work(_):
        under_way.set()
        stopped.wait(30)

    def interrupted():
        under_way.wait(30)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        side_by_side(interrupted, lambda: parallel_map(work, [0], stop=stopped.set))
    assert stopped.is_set()

/* The corners of point-to-point communication, on two ranks. Rank 0 sends. */
#include "common.h"

static int data[64];

CASE send_modes(void)
{
    static char buffer[1024];
    void *detached = NULL;
    int size = 0;
    MPI_Request ready = MPI_REQUEST_NULL;
    if (rank == 1)
        MPI_Irecv(data + 32, 8, MPI_INT, 0, 4, WORLD, &ready);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Send(data, 1, MPI_INT, 1, 1, WORLD);
        MPI_Ssend(data, 2, MPI_INT, 1, 2, WORLD);
        MPI_Bsend(data, 3, MPI_INT, 1, 3, WORLD);
        MPI_Rsend(data, 4, MPI_INT, 1, 4, WORLD);
        MPI_Buffer_detach(&detached, &size);
    } else {
        MPI_Status status;
        MPI_Recv(data, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
        MPI_Recv(data, 8, MPI_INT, 0, 2, WORLD, &status);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 2);
        MPI_Recv(data, 8, MPI_INT, 0, 3, WORLD, IGNORE);
        MPI_Wait(&ready, IGNORE);
    }
}

CASE send_and_receive(void)
{
    MPI_Sendrecv(data, 1 + rank, MPI_INT, 1 - rank, 5, data + 8, 8, MPI_INT, MPI_ANY_SOURCE, 5,
                 WORLD, IGNORE);
    MPI_Sendrecv_replace(data, 3, MPI_INT, 1 - rank, 6, 1 - rank, MPI_ANY_TAG, WORLD, IGNORE);
}

CASE no_partner(void)
{
    MPI_Request requests[4];
    MPI_Message message;
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
    MPI_Recv(data, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, IGNORE);
    MPI_Sendrecv_replace(data, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_PROC_NULL, 1, WORLD, IGNORE);
    MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &requests[0]);
    MPI_Irecv(data, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &requests[1]);
    MPI_Recv_init(data, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &requests[2]);
    MPI_Start(&requests[2]);
    MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, IGNORE);
    MPI_Imrecv(data, 1, MPI_INT, &message, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[2]);
}

static MPI_Request begin(int tag)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Issend(data, 1, MPI_INT, 1, tag, WORLD, &request);
    else
        MPI_Irecv(data + tag, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
    return request;
}

CASE completions(void)
{
    MPI_Request requests[] = {MPI_REQUEST_NULL, begin(10)};
    int index = 0;
    int count = 0;
    int indices[2];
    int flag = 0;
    MPI_Waitany(2, requests, &index, IGNORE);
    CHECK(index == 1);
    requests[1] = begin(11);
    MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    for (requests[1] = begin(12); requests[1] != MPI_REQUEST_NULL;)
        MPI_Test(&requests[1], &flag, IGNORE);
    for (requests[1] = begin(13); requests[1] != MPI_REQUEST_NULL;)
        MPI_Testany(2, requests, &index, &flag, IGNORE);
    for (requests[1] = begin(14); requests[1] != MPI_REQUEST_NULL;)
        MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    for (requests[1] = begin(15); requests[1] != MPI_REQUEST_NULL;)
        MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    requests[1] = begin(16);
    for (flag = 0; !flag;)
        MPI_Request_get_status(requests[1], &flag, IGNORE);
    MPI_Wait(&requests[1], IGNORE);
}

CASE persistent(void)
{
    MPI_Request request;
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0)
        MPI_Send_init(data, 3, pair, 1, 20, WORLD, &request);
    else
        MPI_Recv_init(data, 4, pair, 0, MPI_ANY_TAG, WORLD, &request);
    MPI_Type_free(&pair);
    MPI_Wait(&request, IGNORE); /* inactive */
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Startall(1, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

CASE matched_probes(void)
{
    MPI_Message message;
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 1, 21, WORLD);
        MPI_Send(data, 2, MPI_INT, 1, 22, WORLD);
        return;
    }
    MPI_Mprobe(MPI_ANY_SOURCE, 21, WORLD, &message, IGNORE);
    MPI_Mrecv(data, 8, MPI_INT, &message, IGNORE);
    for (int flag = 0; !flag;)
        MPI_Improbe(0, MPI_ANY_TAG, WORLD, &flag, &message, IGNORE);
    MPI_Imrecv(data, 8, MPI_INT, &message, &request);
    MPI_Wait(&request, IGNORE);
}

CASE cancelling(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 1, 24, WORLD);
        MPI_Send(NULL, 0, MPI_INT, 1, 25, WORLD);
        return;
    }
    MPI_Irecv(data, 1, MPI_INT, 0, 23, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);

    MPI_Irecv(data, 1, MPI_INT, 0, 24, WORLD, &request); /* too late to cancel */
    MPI_Recv(NULL, 0, MPI_INT, 0, 25, WORLD, IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
}

CASE freeing(void)
{
    static int late;
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(&late, 1, MPI_INT, 0, 26, WORLD, &request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Isend(data, 1, MPI_INT, 1, 26, WORLD, &request);
        MPI_Request_free(&request);
    }
}

/* Both libraries give short sends, which end at once, one and the same handle. */
CASE shared_handles(void)
{
    MPI_Request requests[3];
    if (rank == 1) {
        MPI_Recv(data, 1, MPI_INT, 0, 30, WORLD, IGNORE);
        MPI_Recv(data, 1, MPI_INT, 0, 31, WORLD, IGNORE);
        return;
    }
    MPI_Isend(data, 1, MPI_INT, 1, 30, WORLD, &requests[0]);
    MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Isend(data, 1, MPI_INT, 1, 31, WORLD, &requests[2]);
    MPI_Wait(&requests[0], IGNORE);
    MPI_Waitall(2, requests + 1, MPI_STATUSES_IGNORE);
}

CASE many_requests(void)
{
    enum { COUNT = 500 };
    static int values[COUNT];
    MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        if (rank == 0)
            MPI_Isend(data, 1, MPI_INT, 1, 100 + i, WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 100 + i, WORLD, &requests[i]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

/* 4 GiB and 1 MiB, over and over from one block of memory to another. */
CASE huge(void)
{
    static char block[2][1 << 20];
    MPI_Datatype blocks;
    MPI_Type_create_hvector(4097, sizeof block[0], 0, MPI_CHAR, &blocks);
    MPI_Type_commit(&blocks);
    if (rank == 0)
        MPI_Sendrecv(block[0], 1, blocks, 0, 40, block[1], 1, blocks, 0, 40, WORLD, IGNORE);
    MPI_Type_free(&blocks);
}

CASE errors(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, "lenient");
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    if (rank == 0) {
        CHECK(MPI_Send(data, 1, MPI_INT, 7, 41, comm) != MPI_SUCCESS);
        CHECK(MPI_Send(data, -1, MPI_INT, 1, 41, comm) != MPI_SUCCESS);
        CHECK(MPI_Send(data, 1, MPI_DATATYPE_NULL, 1, 41, comm) != MPI_SUCCESS);
        MPI_Send(data, 2, MPI_INT, 1, 41, comm);
    } else {
        CHECK(MPI_Recv(data, 1, MPI_INT, 7, 41, comm, IGNORE) != MPI_SUCCESS);
        CHECK(MPI_Recv(data, 1, MPI_INT, 0, 41, comm, IGNORE) != MPI_SUCCESS); /* truncated */
    }
    MPI_Comm_free(&comm);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    send_modes();
    send_and_receive();
    no_partner();
    completions();
    persistent();
    matched_probes();
    cancelling();
    freeing();
    shared_handles();
    many_requests();
    huge();
    errors();
    MPI_Finalize();
    return 0;
}
